"""One adapter for each agent: what its tool calls showed the model, and where its settings are."""

from auwai.adapters import claude, codex, copilot, cursor, gemini, vscode
from auwai.adapters.adapter import Adapter

# Several agents run Claude Code's hooks with payloads of their own, so its adapter is asked last.
ADAPTERS: list[Adapter] = [
    each.ADAPTER for each in (cursor, gemini, copilot, vscode, codex, claude)
]
SETUPS = {each.name: each.setup for each in ADAPTERS if each.setup}
