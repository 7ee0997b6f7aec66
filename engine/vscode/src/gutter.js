// A bar beside each line. The states differ in shape as well as in colour.

const vscode = require("vscode");

const STROKES = {
  yours: 'stroke="#2ea043" stroke-width="4"',
  others: 'stroke="#4493f8" stroke-width="2"',
  changed: 'stroke="#d29922" stroke-width="4" stroke-dasharray="6 2"',
  unread: 'stroke="#8b949e" stroke-width="2" stroke-dasharray="2 2"',
};

function bar(stroke) {
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path d="M12 0v16" ${stroke}/></svg>`;
  return vscode.window.createTextEditorDecorationType({
    gutterIconPath: vscode.Uri.parse(`data:image/svg+xml;base64,${btoa(svg)}`),
    gutterIconSize: "contain",
  });
}

class Gutter {
  #bars = Object.entries(STROKES).map(([state, stroke]) => [state, bar(stroke)]);
  #byUri = {};

  /** For each file, ranges of lines by state. */
  show(byUri = this.#byUri) {
    this.#byUri = byUri;
    for (const editor of vscode.window.visibleTextEditors) {
      for (const [state, type] of this.#bars) {
        const spans = byUri[editor.document.uri.toString()]?.[state] ?? [];
        const ranges = spans.map(([first, last]) => new vscode.Range(first - 1, 0, last - 1, 0));
        editor.setDecorations(type, ranges);
      }
    }
  }

  dispose() {
    for (const [, type] of this.#bars) type.dispose();
  }
}

module.exports = { Gutter };
