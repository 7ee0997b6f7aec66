// Starts `auwai lsp`, and adds what the protocol lacks. The server decides everything.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");
const { FindingBox } = require("./box");
const { FindingList } = require("./list");
const { Gutter } = require("./gutter");

const { commands, window, workspace } = vscode;
let client;
let starting = Promise.resolve();

/** Resolves to whether it was done. If not, the user has been told why. */
async function order(name, argument) {
  if (client?.isRunning()) return commands.executeCommand(`auwai.${name}`, argument);
  window.showWarningMessage('Auwai is not running. Try "Auwai: Restart".');
  return false;
}

/** The selected lines, counted from 1. */
function selected(editor = window.activeTextEditor) {
  if (!editor) return {};
  const { start, end } = editor.selection;
  const last = Math.max(start.line + 1, end.character ? end.line + 1 : end.line);
  return { uri: editor.document.uri.toString(), first: start.line + 1, last };
}

/** Folded lines are not among the visible ones. */
function reportScreen() {
  for (const { document, visibleRanges } of client?.isRunning() ? window.visibleTextEditors : []) {
    if (document.uri.scheme !== "file") continue;
    const lines = visibleRanges.flatMap(({ start, end }) =>
      Array.from({ length: end.line - start.line + 1 }, (_, n) => start.line + n + 1),
    );
    client.sendNotification("auwai/seen", { uri: document.uri.toString(), lines });
  }
}

async function start(show) {
  await deactivate();
  show({});
  const folder = workspace.workspaceFolders?.[0];
  if (!folder) return void window.showInformationMessage("Auwai: open a repository's folder first.");
  const settings = workspace.getConfiguration("auwai");
  const command = settings.get("path");
  client = new LanguageClient(
    "auwai",
    "Auwai",
    { command, args: ["lsp"], options: { cwd: folder.uri.fsPath } },
    {
      documentSelector: [{ scheme: "file" }],
      initializationOptions: { base: settings.get("base").trim(), overview: true },
    },
  );
  client.onNotification("auwai/overview", (overview) => {
    show(overview);
    reportScreen(); // a file may have been opened, or reloaded
  });
  try {
    await client.start();
    reportScreen();
  } catch {
    window.showErrorMessage(
      `Auwai: "${command} lsp" did not start. Install auwai[lsp], or set auwai.path.`,
    );
  }
}

function activate(context) {
  const gutter = new Gutter();
  const list = new FindingList(order);
  const box = new FindingBox(order);
  const status = window.createStatusBarItem("auwai.coverage", vscode.StatusBarAlignment.Left);
  Object.assign(status, { name: "Auwai", command: "auwai.nextUnread" });

  function show({ coverage, findings = [], gutters = {} }) {
    commands.executeCommand("setContext", "auwai.ready", Boolean(coverage));
    gutter.show(gutters);
    list.show(findings);
    if (!coverage) return status.hide();
    status.text = `$(eye) ${coverage.short}`;
    status.tooltip = `${coverage.long}. Click for what you have left.`;
    status.show();
  }

  const restart = () => (starting = starting.then(() => start(show)));
  const handlers = {
    markHere: () => order("mark", selected()),
    undoHere: () => order("undo", selected()),
    nextUnread: () => order("next", selected()),
    beginFinding: () => box.begin(),
    submitFinding: ({ thread, text }) => box.submit(thread, text),
    resubmitFinding: ({ thread, body }) => box.submit(thread, body),
    discardFinding: (thread) => thread.dispose(),
    resolveFinding: (finding) => list.resolve(finding),
    restart,
  };
  context.subscriptions.push(
    gutter,
    list,
    box,
    status,
    ...Object.entries(handlers).map(([name, run]) => commands.registerCommand(`auwai.${name}`, run)),
    window.onDidChangeTextEditorVisibleRanges(reportScreen),
    window.onDidChangeVisibleTextEditors(() => {
      gutter.show();
      reportScreen();
    }),
    workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("auwai") && restart()),
  );
  return restart();
}

async function deactivate() {
  if (client?.isRunning()) await client.dispose();
}

module.exports = { activate, deactivate };
