"""The formats of a report on a back end. They have the names and the suffixes of those of a check."""

FORMATS = {
    "text": "testing.reports.text:render",
    "json": "testing.reports.json_writer:render",
    "junit": "testing.reports.junit:render",
    "html": "testing.reports.html:render",
}
