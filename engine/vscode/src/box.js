// A box under the selected lines, to write a finding in. Its words stay until they are recorded.

const vscode = require("vscode");

const SEVERITIES = ["medium", "critical", "high", "low", "informational"];

/** The thread's lines as they are now. The server refuses them if they change meanwhile. */
async function placeOf({ uri, range }) {
  const all = (await vscode.workspace.openTextDocument(uri)).getText().split(/\r?\n/);
  const lines = all.slice(range.start.line, range.end.line + 1);
  return { uri: uri.toString(), first: range.start.line + 1, last: range.end.line + 1, lines };
}

class FindingBox {
  #controller = vscode.comments.createCommentController("auwai", "Auwai");
  #begun;
  #order;

  constructor(order) {
    this.#order = order;
    const placeHolder = "What is wrong here? Of several lines, the first is the title.";
    this.#controller.options = { prompt: "Write the finding", placeHolder };
    this.#controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) =>
        uri.scheme === "file" ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [],
    };
  }

  /** A box that VS Code opens gets the focus; one that we opened would leave it in the source. */
  async begin(editor = vscode.window.activeTextEditor) {
    if (!editor) return;
    this.#begun = await placeOf({ uri: editor.document.uri, range: editor.selection });
    await vscode.commands.executeCommand("workbench.action.addComment");
  }

  async submit(thread, words) {
    // VS Code empties the box now, so the words move into a draft that can be sent again.
    const author = { name: "Not recorded yet" };
    thread.comments = [{ body: words, mode: vscode.CommentMode.Editing, author, thread }];
    thread.canReply = false;
    const picking = { title: "Severity", ignoreFocusOut: true };
    const severity = await vscode.window.showQuickPick(SEVERITIES, picking);
    if (!severity) return;
    const [heading, ...rest] = words.trim().split(/\r?\n/);
    const said = rest.length ? { title: heading, text: rest.join("\n").trim() } : { text: heading };
    const [begun, now] = [this.#begun, await placeOf(thread)];
    this.#begun = undefined; // after a refusal the user has been told, and can look again
    const place = begun?.uri === now.uri && begun.last === now.last ? begun : now;
    if (await this.#order("record", { ...place, ...said, severity })) thread.dispose();
  }

  dispose() {
    this.#controller.dispose();
  }
}

module.exports = { FindingBox };
