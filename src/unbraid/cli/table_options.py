"""The options of every command that reads a table of samples by variables."""

import click

from unbraid.cli.options import combine
from unbraid.cli.text_options import comments_option, encoding_option
from unbraid.tables.choices import CHOICES

table_options = combine(
    click.option(
        "--samples",
        type=click.Choice(CHOICES["samples"]),
        help="Where the samples are.  [default: from the format, a sheet or the names]",
    ),
    click.option(
        "--header/--no-header", default=None, help="Whether the first row holds names or data."
    ),
    click.option(
        "--sheet", metavar="NAME", help="The worksheet to read.  [default: the first table]"
    ),
    click.option(
        "--layer",
        metavar="NAME",
        help="An h5ad file's X, raw or layer.  [default: raw counts, else X]",
    ),
    encoding_option,
    comments_option,
    click.option(
        "--annotations",
        metavar="A,B",
        help="Columns of numbers that only describe the rows, or none.",
    ),
    click.option("--blank-zero", is_flag=True, help="Read empty cells as 0."),
    click.option(
        "--missing",
        type=click.Choice(CHOICES["missing"]),
        help="impute leaves gaps to the method, and drops what is mostly missing.  "
        "[default: impute]",
    ),
    click.option(
        "--transform",
        type=click.Choice(CHOICES["transform"]),
        help="clr is the centred log ratio.  [default: logcpm for counts, else none]",
    ),
    click.option(
        "--pseudocount",
        type=float,
        metavar="X",
        help="What clr adds before the logarithm.  [default: 1 for counts with zeros]",
    ),
    click.option(
        "--adjust-depth/--no-adjust-depth",
        default=None,
        help="Take library size as a covariate.  "
        "[default: under logcpm and clr, if zeros are common]",
    ),
    click.option(
        "--where",
        multiple=True,
        metavar="COLUMN=VALUE",
        help="Keep only these samples. It may be repeated.",
    ),
    click.option("--metadata", metavar="FILE", help="A sample sheet with the columns of --where."),
    click.option(
        "--min-depth",
        type=float,
        metavar="N",
        help="Keep samples with N reads.  [default: for counts, 2% of the median]",
    ),
    click.option(
        "--rank",
        type=click.Choice(CHOICES["rank"], case_sensitive=False),
        help="Sum the taxa of each group.",
    ),
    click.option("--taxonomy", metavar="FILE", help="The lineages, if the table has none."),
    click.option("--variables", metavar="FILE", help="Keep the variables that this file lists."),
    click.option(
        "--min-prevalence",
        type=float,
        default=0.0,
        metavar="SHARE",
        help="Keep variables that are not 0 in this share of the samples, such as 0.2.",
    ),
    click.option(
        "--most-variable", type=int, metavar="K", help="Keep the K variables that vary most."
    ),
    click.option(
        "--covariates", metavar="FILE", help="Adjust for a sample sheet's columns, matched by name."
    ),
    click.option(
        "--covariate-columns", metavar="A,B", help="The sheet's columns to use.  [default: all]"
    ),
    click.option(
        "--categorical", metavar="A,B", help="Covariates whose numbers stand for categories."
    ),
)
