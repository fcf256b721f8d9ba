"""The report of a result that has only tables to show, such as a munged GWAS saved from Python."""

from unbraid.report.story import Findings, Listing, Story
from unbraid.report.wording import in_words
from unbraid.runtime.journal import counted


def tell(findings: Findings) -> Story:
    command, version = findings.summary["command"], findings.summary["version"]
    sizes = [f"{name} ({counted(len(table), 'row')})" for name, table in findings.tables.items()]
    return Story(
        title=f"The result of {command}",
        answer=[f"This folder holds {in_words(sizes, 10)}."],
        methods=[f"These tables were made by the command {command} of unbraid {version}."],
        charts=[],
        listings=[Listing(name, name, "", table) for name, table in findings.tables.items()],
    )
