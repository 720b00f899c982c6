"""Reports on repeated trials. docs/reports.md defines each figure.

    from oracle.reports.building import html_body
    from oracle.reports.selection import Selection

    body = await html_body(service, Selection(tasks=["promoters"], where={"model": "m"}, compare="oracle"))

`html_body` gives escaped markup to put in a page that extends `oracle.pages`' base.html. Its headings start at h2, its
tables are cut at 100 rows, and it links each trial to `run_url` + the run's id if that is given. `render` gives a whole
report as JSON, CSV or HTML. Both raise BadRequest or NotFound for a selection that names what isn't there, and do
their work off the event loop.

The flow is `trials` (reads) -> `sheet` (selects, and makes columns) -> `figures` (the JSON) -> `tables` and `charts`.
This module imports nothing, so that the command line can print tables without loading the service.
"""
