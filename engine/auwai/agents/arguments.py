"""The arguments that several MCP tools share, described for a model."""

from typing import Annotated

from pydantic import Field

Place = Annotated[
    str | list[str] | None, Field(description="Folders or files; all of it if left out.")
]
Offset = Annotated[int, Field(ge=0, description="`next_offset` of the previous call.")]
Base = Annotated[
    str | None,
    Field(description="A branch or commit: work on the change since then, not the tree."),
]
Target = Annotated[
    str,
    Field(description="path, path:LINE, path:FIRST-LAST, path::Symbol, a folder or a chunk id."),
]
Numbered = Annotated[
    bool | None, Field(description="True for text with line numbers, which is shorter than JSON.")
]
Entry = Annotated[
    str | list[str] | None, Field(description="Targets: take only what they reach by calls.")
]
