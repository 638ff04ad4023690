"""What the shell expects of each tool's page."""

from typing import Any

import param
from panel.viewable import Viewable


class ToolPage(param.Parameterized):
    """A page of one visitor. It starts solving its example as soon as it is made."""

    edits = param.Integer(0, doc="Rises with each change to what `snapshot` returns.")

    sidebar: Viewable
    main: Viewable

    def snapshot(self) -> dict[str, Any]:
        """The scenario and the view, as JSON types."""
        raise NotImplementedError

    def restore(self, snapshot: dict[str, Any]) -> None:
        """Set every lever as in `snapshot`, and solve again."""
        raise NotImplementedError

    def close(self) -> None:
        """Cancel any work: the visitor has gone."""
        raise NotImplementedError
