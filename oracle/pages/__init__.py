"""What the report and the dashboard share: templates, a stylesheet and plots.

`environment("oracle.dashboard")` finds templates in that package's `templates/` folder, and then in this one's.
A page extends `base.html`, and fills the blocks `title`, `head`, `header` and `content`. Pages load nothing and run
no script, so `CONTENT_SECURITY_POLICY` forbids both, and `style` attributes too.
"""

import base64
import hashlib
from functools import cache
from importlib.resources import files

import jinja2
from markupsafe import Markup

from oracle.pages import formats

STYLESHEET = Markup(files(__name__).joinpath("style.css").read_text("utf-8"))

_STYLE_HASH = base64.b64encode(hashlib.sha256(STYLESHEET.encode()).digest()).decode()
CONTENT_SECURITY_POLICY = (
    f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; img-src data:; form-action 'self'; base-uri 'none'"
)


@cache
def environment(package: str) -> jinja2.Environment:
    """Escapes every value, and has the functions of `oracle.pages.formats` as filters."""
    pages = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(package), jinja2.PackageLoader(__name__)]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    pages.filters |= {name: getattr(formats, name) for name in formats.__all__}
    pages.globals |= {"stylesheet": STYLESHEET, "content_security_policy": CONTENT_SECURITY_POLICY}
    return pages
