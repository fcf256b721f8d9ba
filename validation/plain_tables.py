"""How often an ordinary table is read rightly with no flag, refused, or misread.

    python -m validation.plain_tables write DIR --seed 1 [--r-package MASS]
    python -m validation.plain_tables read DIR > outcomes.tsv

`read` runs under any release. The tables are invented, or R's own data sets, and are saved as R
and pandas save them. A right reading has the table's variables and a transform that suits them.
"""

import argparse
import csv
import json
import logging
import subprocess
import sys
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

LABS = """ALT AST GGT ALP LDH CK CRP ferritin glucose creatinine urea albumin bilirubin sodium
platelets HDL LDL triglycerides insulin cortisol TSH WBC amylase lipase folate B12 IgG IgA IgM
iron"""
GOODS = """rent food fuel clothes travel books toys tools wine beer bread meat fish fruit milk tea
coffee phone water power gifts pets sport music films shoes soap taxis hotels repairs plants
games"""
GENERA = """Bacteroides Prevotella Blautia Roseburia Dorea Alistipes Akkermansia Ruminococcus
Dialister Veillonella Streptococcus Lactobacillus Escherichia Klebsiella Collinsella Sutterella
Bilophila"""
MARKERS = "FSC-A SSC-A CD3 CD4 CD8 CD14 CD19 CD25 CD45RA CD56 CD127 HLA-DR CCR7 Ki67"
SYLLABLES = [consonant + vowel for consonant in "bdgklmnprstv" for vowel in "aeiou"]
R_EXPORT = """a <- commandArgs(TRUE); library(a[1], character.only = TRUE)
for (name in grep(" ", data(package = a[1])$results[, "Item"], value = TRUE, invert = TRUE)) {
  x <- get(name)
  if (!(is.data.frame(x) || is.matrix(x)) || is.table(x)) next
  x <- as.data.frame(x)
  numbers <- names(x)[sapply(x, function(v) is.numeric(v) && is.null(dim(v)))]
  numbers <- Filter(function(k) length(unique(x[[k]])) > 1, numbers)
  if (length(numbers) < 3 || nrow(x) < 8) next
  write.csv(x, file.path(a[2], paste0("R-", name, "-rows.csv")))
  write.csv(x, file.path(a[2], paste0("R-", name, "-bare.csv")), row.names = FALSE)
  cat(name, paste(numbers, collapse = ","), paste(setdiff(names(x), numbers), collapse = ","),
      "\\n", sep = "\\t")
}"""
# R stores these labels as numbers, so they may be read as either.
R_LABELS = {"id", "ID", "no", "No", "subject", "stratum", "pooled.stratum", "pair", "group", "Run"}


def names(rng, kind, count):
    def word(k):
        return "".join(rng.choice(SYLLABLES, k))

    makers = {
        "symbols": lambda: word(2).upper()[: rng.integers(3, 5)] + str(rng.choice(["", 1, 2, 12])),
        "mouse": lambda: word(2).title() + str(rng.choice(["", 1, 2, 3])),
        "compounds": lambda: word(3) + rng.choice(["ine", "ate", "ol", "ic acid"]),
        "places": lambda: word(3).title(),
        "tickers": lambda: word(2).upper(),
        "codes": lambda: f"{word(1).upper()}{rng.integers(10, 999)}{rng.choice(list('ABC'))}",
        "taxa": lambda: f"{rng.choice(GENERA.split())} {word(3)}",
    }
    if kind == "dates":
        return [str(np.datetime64("2020-01-01") + k) for k in range(count)]
    if kind == "arms":
        return [f"{('liver', 'lung', 'gut')[k % 3]}_{k // 3 + 1}" for k in range(count)]
    if kind in makers:
        return list(dict.fromkeys(makers[kind]() for _ in range(3 * count)))[:count]
    if "{" in kind:
        return [kind.format(k + 1) for k in range(count)]
    listed = rng.permutation(kind.split()).tolist()[:count]
    return listed + names(rng, "compounds", count - len(listed))


def families(rng):
    """Yield a name, values, kinds of variable names, the suitable transforms, and if it turns."""

    def draw(ns, ps, level, spread, factor, noise):
        n, p = rng.choice(ns), rng.choice(ps)
        shared = rng.choice(factor) * rng.normal(size=(n, 1))
        return rng.normal(level, spread, p) + shared + noise * rng.normal(size=(n, p))

    def reads(*model):
        return rng.poisson(np.exp(draw(*model)))

    people, omics, plain = [30, 80, 250], [12, 24, 60], ["none"]
    items, genes = ["Q{}", "item_{}", "bdi{}", GOODS], ["symbols", "mouse", "ENSG{:011}", "gene{}"]
    taxa, logged = ["OTU_{}", "ASV{}", "taxa", "V{}"], ["none", "log2"]
    ratings = draw(people, [6, 20, 60], 3, 0.4, [0.3, 0.9], 0.8).round().clip(1, 5)
    yield "ratings", ratings, items, plain, False
    sliders = draw(people, [6, 25], 40, 10, [8, 20], 18).round().clip(0, 100)
    yield "sliders", sliders, items, plain, False
    marks = draw(people, [5, 12, 30], 60, 5, [4, 11], 9).round().clip(0, 100)
    yield "marks", marks, items, plain, False
    symptoms = np.exp(draw(people, [8, 25], 1.5, 0.3, [0.2, 0.5], 0.5)).round() - 1
    yield "symptoms", symptoms.clip(0), items, plain, False
    times = np.exp(draw(people, [6, 30, 120], 6.3, 0.15, [0.1, 0.25], 0.15)).round()
    yield "reaction times", times, ["trial{}", GOODS], plain, False
    clinic = np.exp(draw(people, [5, 12, 28], 3.5, 1.4, [0, 0.1], 0.25))
    clinic = np.where(rng.random(clinic.shape[1]) < 0.5, clinic.round(), clinic.round(2))
    yield "clinic", clinic, [LABS], plain, False
    labs = np.exp(draw(people, [6, 12, 28], 4.5, 0.9, [0.1, 0.5], 0.35)).round()
    yield "whole labs", labs, [LABS], plain, False
    spending = np.exp(draw(people, [8, 25, 40, 90], 5, 1.2, [0.3, 0.6], 0.45)).round()
    spending *= rng.random(spending.shape) > rng.choice([0, 0.15])
    yield "spending", spending, [GOODS, "cat{}", "V{}"], plain, False
    steps = draw([60, 300], [5, 25, 120], 0, 0, [0.015], 0.012)
    prices = np.exp(steps.cumsum(axis=0) + rng.normal(4.5, 0.8, steps.shape[1])).round(2)
    yield "prices", (prices * rng.choice([1, 100])).round(2), ["tickers", "T{}"], plain, False
    cells = np.exp(draw([500, 2000], [6, 14], 6, 1.2, [0, 0.3], 0.7)) - rng.choice([0, 60])
    yield "cytometry", cells.round(rng.choice([0, 2])), [MARKERS], plain, False
    noise = draw(people, [4, 10, 50], 0, 0, [0, 0.5], 1).round(3)
    yield "simulated", noise, ["x{}", "V{}", "var_{}", GOODS], plain, False
    arrays = draw(omics, [20, 80, 400], 8, 2, [0.1], 0.6).round(3)
    yield "log expression", arrays, [*genes, "{}_at"], plain, True
    scores = draw(omics, [20, 80, 400], 0, 0, [0, 0.3], 1)
    scores = (scores - scores.mean(axis=0)) / scores.std(axis=0, ddof=1)
    yield "z scores", scores.round(3), [*genes, "compounds"], plain, True
    yield "log ratios", draw(omics, [20, 80, 400], 0, 0.1, [0.1], 1).round(3), genes, plain, True
    tpm = np.exp(draw(omics, [40, 400], 2, 2, [0], 0.5)).round(2)
    yield "TPM", tpm, genes, [*logged, "logcpm"], True
    yield "RNA-seq", reads(omics, [150, 600], 4, 2, [0.15, 0.4], 0.35), genes, ["logcpm"], True
    yield "gene panel", reads(omics, [8, 15, 50], 6, 1.3, [0.5], 0.35), genes, ["logcpm"], True
    yield "OTUs", reads(people, [25, 60, 300], 1, 1.8, [0.3, 0.7], 1.2), taxa, ["logcpm"], True
    yield "few taxa", reads(people, [6, 12], 4, 1.8, [0.6], 0.9), taxa, ["logcpm"], True
    shares = reads(people, [15, 80], 2, 1.8, [0], 1) + 0.0
    shares = (rng.choice([1, 100]) * shares / shares.sum(axis=1, keepdims=True)).round(5)
    yield "shares", shares, taxa, [*plain, "logcpm"], True
    yield "single cells", reads([300], [200], -1.5, 1.3, [0.4], 0.5), genes, ["logcpm"], True
    levels = np.exp(draw(people, [15, 60, 180], 2, 1.8, [0, 0.15], 0.4)).round(3)
    yield "metabolites", levels, ["compounds", "M{}", "HMDB{:07}"], logged, True
    areas = np.exp(draw(omics, [30, 250], 13, 1.5, [0.05, 0.3], 0.5)).round(rng.choice([0, 1]))
    yield "peak areas", areas, ["compounds", "M{}"], [*logged, "logcpm"], True


def save(path, values, samples, variables, corner, as_r):
    rows = [[int(x) if x == int(x) else x for x in row] for row in values.tolist()]
    if samples is not None:
        rows = [[name, *row] for name, row in zip(samples, rows, strict=True)]
        variables = [corner, *variables]
    with path.open("w", newline="") as file:
        quoting = csv.QUOTE_NONNUMERIC if as_r else csv.QUOTE_MINIMAL
        csv.writer(file, quoting=quoting, lineterminator="\n").writerows([variables, *rows])


def invent(folder, seed, rounds):
    rng, truth = np.random.default_rng(seed), {}
    for turn in range(rounds):
        for family, values, kinds, transforms, turns in families(rng):
            n, p = values.shape
            variables = names(rng, kind := rng.choice(kinds), p)
            styles = ["S{}", "P{:03}", "codes", "places", *(["GSM{}", "arms"] * turns)]
            style = "dates" if family == "prices" else rng.choice(styles)
            samples, corner = names(rng, style, n), rng.choice(["", "", "id", "sample"])
            layout = rng.choice(
                ["named", "named", "bare", "counted", "ids", *["turned"] * 4 * turns]
            )
            if layout == "bare":
                samples = None
            elif layout == "counted":
                samples, corner = [str(k) for k in np.arange(n) + rng.integers(2)], ""
            elif layout == "ids":
                samples = (100 + rng.permutation(n * rng.choice([1, 2, 20]))[:n]).tolist()
                corner = rng.choice(["ID", "subject", "animal", "Kennung", "tube"])
            table = values, samples, variables, corner
            if layout == "turned":
                table = values.T, variables, samples, rng.choice(["", "", "name", "feature"])
            file = f"{family}-{turn}-{layout}.csv"
            save(folder / file, *table, as_r=rng.random() < 0.5)
            varying = [name for name, x in zip(variables, values.T, strict=True) if np.ptp(x)]
            about = f"{n}x{p} {style} {kind[:10]}"
            truth[file] = {"need": varying, "may": [], "transforms": transforms, "about": about}
    return truth


def export(folder, package):
    command, truth = ["Rscript", "-", package, folder], {}
    for line in subprocess.check_output(command, input=R_EXPORT + "\n", text=True).splitlines():
        name, numbers, others = (cell.split(",") for cell in line.split("\t")[:3])
        need = [column for column in numbers if column not in R_LABELS]
        entry = {"need": need, "may": numbers + others, "transforms": ["none"], "about": package}
        truth |= {f"R-{name[0]}-{layout}.csv": entry for layout in ("rows", "bare")}
    return truth


def outcome(path, truth):
    from unbraid.api.run import start_run
    from unbraid.api.samples import load_samples
    from unbraid.errors import InputError

    try:
        with warnings.catch_warnings(action="ignore"), start_run("pcor", {}, threads=1) as run:
            table = load_samples(path, run, {})
    except InputError as error:
        return "refused", str(error).removeprefix(str(path))[:90]
    found, need = set(table.names), set(truth["need"])
    odd = sorted((need - found) | (found - need - set(truth["may"])))
    is_right = not odd and table.transform in truth["transforms"]
    return "right" if is_right else "wrong", f"{table.transform} {odd[:3]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["write", "read"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--r-package")
    asked = parser.parse_args()
    index = asked.folder / "truth.json"
    if asked.step == "write":
        asked.folder.mkdir(parents=True, exist_ok=True)
        truth = invent(asked.folder, asked.seed, asked.rounds)
        truth |= export(asked.folder, asked.r_package) if asked.r_package else {}
        index.write_text(json.dumps(truth))
        return
    tally = Counter()
    logging.disable()
    for file, truth in json.loads(index.read_text()).items():
        verdict, why = outcome(asked.folder / file, truth)
        tally[verdict] += 1
        print(file, verdict, truth["about"], why, sep="\t")
    print(dict(tally), file=sys.stderr)
    sys.exit(tally["wrong"] > 0)


if __name__ == "__main__":
    main()
