// The open findings, in the Explorer.

const vscode = require("vscode");

const ICONS = { 1: "error", 2: "warning", 3: "info" }; // by the protocol's severity
const CLOSINGS = ["fixed", "dismissed", "acknowledged"];

class FindingList {
  #changed = new vscode.EventEmitter();
  #findings = [];
  #order;
  #view;
  onDidChangeTreeData = this.#changed.event;

  constructor(order) {
    this.#order = order;
    this.#view = vscode.window.createTreeView("auwai.findings", { treeDataProvider: this });
  }

  show(findings) {
    if (JSON.stringify(findings) === JSON.stringify(this.#findings)) return;
    this.#findings = findings;
    this.#changed.fire();
  }

  getChildren(parent) {
    return parent ? [] : this.#findings;
  }

  getTreeItem({ id, headline, labels, severity, place, location }) {
    const description = [...labels, place].join(" · ");
    const iconPath = new vscode.ThemeIcon(ICONS[severity]);
    const item = { id, label: headline, description, iconPath };
    item.tooltip = `${headline}\n${description}`;
    if (location) {
      const { line, character } = location.range.start;
      const selection = new vscode.Range(line, character, line, character);
      const target = [vscode.Uri.parse(location.uri), { selection }];
      item.command = { command: "vscode.open", title: "Open", arguments: target };
    }
    return item;
  }

  async resolve({ id }) {
    const status = await vscode.window.showQuickPick(CLOSINGS, { title: "Resolve the finding as" });
    if (!status) return;
    const text = await vscode.window.showInputBox({ title: "Why? (optional)" });
    if (text !== undefined) await this.#order("resolve", { id, status, text });
  }

  dispose() {
    this.#view.dispose();
  }
}

module.exports = { FindingList };
