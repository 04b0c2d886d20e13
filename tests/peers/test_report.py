"""A study's files in the programs that read them: Chromium, LaTeX, TensorBoard and parsers.

Chromium and pdflatex come from the system; see docs/development.md.
"""

import csv
import json
import os
import random
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import sync_playwright
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

SCRIPT = "<img src=x onerror=alert(1)>"
FORMULA = "=1+1"
TEX = '[50% & _x_] #$^~{"é猫,'
MARKUP = "</script><script>alert(1)</script> <!-- =1+1 \\input{x}"
WORDS = ["red", "green", "dog", "cat", "sees", "and", "<b>", "=2", "&amp;"]


def attnlab(*arguments):
    command = [os.environ["ATTNLAB"], *map(str, arguments), "--quiet"]
    if arguments[0] != "compare":
        command.append("--threads=1")
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def program(name):
    path = shutil.which(name)
    assert path, f"{name} is not installed; docs/development.md names the packages"
    return path


def write_config(folder):
    """A tiny Transformer that copies sentences, all of which hold markup."""
    generator = random.Random(1)
    for name, count in {"train": 200, "dev": 10, "one": 60, "two": 20}.items():
        sentences = [generator.choices(WORDS, k=generator.randint(1, 6)) for _ in range(count)]
        (folder / name).write_text("".join(f"{' '.join(s)} {MARKUP}\n" for s in sentences))
    part = {name: {"source": name, "target": name} for name in ("train", "dev", "one", "two")}
    config = {
        "data": {
            "train": part["train"],
            "dev": part["dev"],
            "test": {"one": part["one"], "two": part["two"]},
        },
        "vocab": {"type": "word"},
        "model": {"layers": 2, "d_model": 16, "d_ff": 16, "attention": {"heads": 2}},
        "train": {
            "steps": 60,
            "batch_tokens": 256,
            "optimizer": {"lr": 0.01},
            "schedule": {"type": "constant"},
            "log_every": 10,
            "validate_every": 20,
        },
        "decode": {"beam": 1},
    }
    (folder / "base.yaml").write_text(json.dumps(config))
    return folder / "base.yaml"


def run_study(folder, seeds, systems, **keys):
    study = {"base": write_config(folder).name, "seeds": seeds, "systems": systems, **keys}
    (folder / "study.yaml").write_text(json.dumps(study, ensure_ascii=False))
    attnlab("study", folder / "study.yaml", "--out", folder / "out")
    return folder / "out"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    rnn = {"type": "rnn", "d_embed": 16, "d_hidden": 16, "attention": {"score": "none"}}
    systems = {SCRIPT: {}, FORMULA: {"set": {"model.layers": 1}}, TEX: {"set": {"model": rnn}}}
    return run_study(tmp_path_factory.mktemp("study"), [1, 2], systems)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def page(browser):
    """A page that must log nothing, open no dialog and load no second file."""
    page = browser.new_context(offline=True).new_page()
    faults = []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(fault))
    page.on("request", lambda one: one.is_navigation_request() or faults.append(one.url))
    yield page
    assert faults == []


def saved(page, button):
    with page.expect_download() as download:
        button.click()
    return Path(download.value.path()).read_text()


def test_the_page_shows_markup_as_text(study, page):
    page.goto((study / "report.html").as_uri())
    names = page.locator("#overview tbody td:first-child")
    assert names.all_inner_texts() == [SCRIPT, FORMULA, TEX]
    assert MARKUP in page.locator("#maps .text").first.inner_text()
    assert page.locator("img, b").count() == 0
    page.get_by_role("link", name="sentences.html").click()
    assert MARKUP in page.locator("#sentences .text").first.inner_text()
    assert page.locator("img, b").count() == 0


def test_the_page_opens_with_the_findings_and_ends_with_the_settings(study, page):
    page.goto((study / "report.html").as_uri())
    findings = json.loads((study / "results.json").read_text())["findings"]
    sections = page.locator("section")
    assert sections.first.locator("p").all_inner_texts() == findings != []
    assert sections.last.get_attribute("id") == "settings"


def test_the_menu_shows_one_data_set_beside_the_mean(page, tmp_path):
    datasets = {"wide": {}, SCRIPT: {"set": {"model.d_ff": 4}}}
    systems = {"a": {}, "b": {"set": {"model.layers": 1}}}
    page.goto((run_study(tmp_path, [1, 2], systems, datasets=datasets) / "report.html").as_uri())
    page.select_option("[name=set]", f"{SCRIPT}/two")
    captions = " ".join(page.locator("figcaption").filter(visible=True).all_inner_texts())
    assert f"by update, on {SCRIPT}." in captions
    assert f"Difference in BLEU on {SCRIPT}/two" in captions
    assert "Difference in BLEU on mean/two" in captions
    assert "wide" not in captions


def test_the_menus_choose_the_set_and_the_pair(study, page):
    page.goto((study / "report.html").as_uri())
    page.select_option("[name=set]", "two")
    assert "on two" in page.locator("#lengths figcaption").filter(visible=True).first.inner_text()
    page.goto((study / "sentences.html").as_uri())
    page.select_option("[name=set]", "two")
    viewer = page.locator("#sentences [data-set=two]")
    viewer.locator("[name=system]").select_option(label=TEX)
    viewer.locator("[name=show]").select_option("50")
    blocks = viewer.locator("table").first.locator("tbody").all()
    gaps = []
    for block in blocks:
        line, _, ours, theirs = block.locator(".number").all_inner_texts()
        gaps.append(round(abs(float(ours.split()[1]) - float(theirs.split()[1])), 1))
        lines = (study / TEX / "seed-1/test/two.hyp").read_text().splitlines()
        assert block.locator(".text").nth(2).inner_text() == lines[int(line.split()[1]) - 1]
    assert len(gaps) > 1
    assert gaps == sorted(gaps, reverse=True)


def test_the_chosen_map_is_the_one_that_the_command_gives(study, page, tmp_path):
    page.goto((study / "report.html").as_uri())
    assert page.locator(".map").count() == 2
    for name, value in {"sentence": "1", "site": "decoder", "layer": "2", "head": "2"}.items():
        page.select_option(f"#maps [name={name}]", value)
    assert f"No such map in {FORMULA}" in page.locator("#maps figcaption").inner_text()
    shown = csv.DictReader(saved(page, page.locator("#maps").get_by_text("CSV")).splitlines())

    source, target = page.locator("#maps .text").all_inner_texts()
    file = tmp_path / "maps.json"
    attnlab(
        "attention",
        study / SCRIPT / "seed-1",
        f"--source={source}",
        f"--target={target}",
        "-o",
        file,
    )
    maps = {(one["site"], one["layer"]): one for one in json.loads(file.read_text())["maps"]}
    expected = [weight for row in maps["decoder", 2]["weights"][1] for weight in row]
    assert [float(row["weight"]) for row in shown] == pytest.approx(expected, abs=6e-4)


def test_the_buttons_save_the_files(study, page):
    page.goto((study / "report.html").as_uri())
    assert (
        saved(page, page.locator("#results").get_by_text("LaTeX"))
        == (study / "paper/table.tex").read_text()
    )
    figure = page.locator("[data-name=bleu-by-length-one]")
    numbers = (study / "figures/bleu-by-length-one.csv").read_text()
    assert saved(page, figure.get_by_text("CSV")) == numbers
    assert SCRIPT in ElementTree.fromstring(saved(page, figure.get_by_text("SVG"))).itertext()


def test_the_attention_page_draws_every_head(study, page, tmp_path):
    attnlab("attention", study / SCRIPT / "seed-1", "--source", MARKUP, "-o", tmp_path / "a.html")
    page.goto((tmp_path / "a.html").as_uri())
    assert page.locator(".map").count() == 3 * 2 * 2


# The fill at each place of each map of 3 by 3 tokens. A cell that is all but white may be left out.
FILLS = """() => {
    const squares = (side) => [...document.querySelectorAll("rect")].filter(
        (rect) => rect.width.baseVal.value === side && rect.height.baseVal.value === side);
    const cells = squares(14).map((cell) => [cell.getBoundingClientRect(), cell]);
    return squares(42).flatMap((frame) => [0, 1, 2, 3, 4, 5, 6, 7, 8].map((place) => {
        const { left, top, width } = frame.getBoundingClientRect();
        const x = left + (place % 3 + 0.5) * width / 3;
        const y = top + (Math.floor(place / 3) + 0.5) * width / 3;
        const found = cells.find(
            ([at]) => at.left < x && x < at.right && at.top < y && y < at.bottom);
        return found ? getComputedStyle(found[1]).fill : "rgb(255, 255, 255)";
    }));
}"""


@pytest.mark.parametrize("weights", ["softmax(z)", "5 * softmax(z) - 1"])
def test_the_page_and_the_saved_figure_have_the_same_cells_and_legend(weights, page, tmp_path):
    systems = {"a": {"set": {"model.attention.formula": {"weights": weights}}}}
    run = run_study(tmp_path, [1], systems) / "a/seed-1"
    shades, legends = [], []
    for name in ["a.html", "a.svg"]:
        attnlab("attention", run, "--source=red dog", "--target=red dog", "-o", tmp_path / name)
        page.goto((tmp_path / name).as_uri())
        fills = page.evaluate(FILLS)
        shades.append([int(fill.removeprefix("rgb(").split(",")[0]) for fill in fills])
        texts = page.locator("text").all_text_contents()
        legend = " ".join(texts[texts.index("Attention weight") :])
        legends.append([float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", legend)])
    assert legends[0] == pytest.approx(legends[1], abs=0.011)
    assert len(legends[0]) == (2 if weights == "softmax(z)" else 4)
    drawn, saved_figure = shades
    assert sum(red < 252 for red in drawn) > 30
    # The page has thousandths, so the two may round a shade differently.
    assert drawn == pytest.approx(saved_figure, abs=1)


def test_the_maps_are_of_the_set_with_gold_links(page, tmp_path):
    (tmp_path / "pair").write_text("red dog\n")
    (tmp_path / "links").write_text("0-1 1p0\n")
    gold = {"data.test.wired": {"source": "pair", "target": "pair", "links": "links"}}
    page.goto((run_study(tmp_path, [1], {"a": {"set": gold}}) / "report.html").as_uri())
    frames = page.locator("#maps .gold").evaluate_all(
        "(all) => all.map((r) => ['x', 'y', 'stroke-dasharray'].map((a) => r.getAttribute(a)))"
    )
    assert frames == [["1", "15", "none"], ["15", "1", "2 2"]]


def test_no_labels_collide_with_twenty_systems(page, tmp_path):
    grid = {"train.label_smoothing": [0, 0.1, 0.2, 0.3], "model.d_ff": [4, 8, 16, 32, 64]}
    systems = {"transformer-with-a-long-name": {"set": {"model.layers": 1}, "grid": grid}}
    tune = {"space": {"train.optimizer.lr": [0.001, 0.02]}, "set": {"train.steps": 5}}
    page.goto((run_study(tmp_path, [1, 2], systems, tune=tune) / "report.html").as_uri())
    faults = page.locator("svg").evaluate_all("""(figures) => figures.flatMap((svg) => {
      const frame = svg.getBoundingClientRect();
      const boxes = [...svg.querySelectorAll("text")]
        .map((text) => [text.textContent, text.getBoundingClientRect()]);
      const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
                             Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
      return boxes.filter(([, box], index) => box.width > 0 && (
        box.left < frame.left - 1 || box.right > frame.right + 1 ||
        boxes.slice(0, index).some(([, other]) => meet(box, other)))).map(([text]) => text);
    })""")
    assert faults == []
    assert page.locator(".map").count() == 20


def test_every_figure_is_well_formed_and_has_its_numbers(study):
    figures = sorted((study / "figures").glob("*.svg"))
    assert len(figures) >= 13
    for figure in figures:
        assert FORMULA in ElementTree.parse(figure).getroot().itertext()
        rows = list(csv.reader(figure.with_suffix(".csv").read_text().splitlines()))
        assert len({len(row) for row in rows}) == 1
        assert "'" + FORMULA in [row[0] for row in rows]
        assert not any(cell.startswith("=") for row in rows for cell in row)


def test_the_tables_agree_with_compare(study):
    flags = [
        f"--system={index}="
        + ",".join(str(study / name / f"seed-{seed}/test/one.hyp") for seed in (1, 2))
        for index, name in enumerate([SCRIPT, FORMULA])
    ]
    expected = json.loads(attnlab("compare", study.parent / "one", *flags, "--json"))["systems"][1]
    found = json.loads((study / "results.json").read_text())["systems"][1]["scores"]["one"]
    row = list(csv.DictReader((study / "results.csv").read_text().splitlines()))[1]
    for metric in ("bleu", "chrf"):
        for key in ("delta", "interval", "p"):
            assert found[metric][key] == expected[metric][key]
        assert float(row[f"{metric}_p"]) == expected[metric]["p"]
        assert [float(row[f"{metric}_{end}"]) for end in ("low", "high")] == found[metric][
            "interval"
        ]


def compile_paper(folder, body):
    """Returns the paper's text."""
    (folder / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
        + body
        + r"\end{document}"
    )
    command = [program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    for _ in range(2):
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
        assert done.returncode == 0, done.stdout[-1500:].decode(errors="replace")
    return subprocess.check_output([program("pdftotext"), "paper.pdf", "-"], cwd=folder, text=True)


def test_a_paper_with_the_table_the_method_and_two_figures_compiles(study, tmp_path):
    for name in ("paper", "figures"):
        shutil.copytree(study / name, tmp_path / name)
    text = compile_paper(
        tmp_path,
        r"See Table~\ref{tab:results}. \input{paper/method} \input{paper/table}"
        r"\par\input{paper/tabular}\par"
        r"\includegraphics[width=\linewidth]{figures/bleu-differences-one}\par"
        r"\includegraphics[width=\linewidth]{figures/bleu-by-target-length-one}",
    )
    for phrase in ("See Table 1.", "We studied 3 systems", "p (Holm)", "Target length (words)"):
        assert phrase in text


def test_the_latex_table_compiles(study, tmp_path):
    # The copy has a row that starts with a star, and a note with every character up to Greek.
    state_file = shutil.copytree(study, tmp_path / "copy") / ".study/state.json"
    state = json.loads(state_file.read_text())
    state["systems"][1]["name"] = "*"
    state["notes"] = [" ".join(map(chr, range(1, 0x400)))]
    state_file.write_text(json.dumps(state))
    attnlab("report", tmp_path / "copy")
    for folder in (study, tmp_path / "copy"):
        tables = [(folder / name).read_text() for name in ("results.tex", "paper/table.tex")]
        compile_paper(tmp_path, "".join(tables))


def test_a_study_of_running_text_shows_positions_continuations_and_maps(page, tmp_path):
    write_config(tmp_path)
    base = {
        "data": {"train": {"text": "train"}, "dev": {"hold_out": 0.2}, "context": 32},
        "vocab": {"type": "char"},
        "model": {"type": "decoder", "layers": 1, "d_model": 16, "d_ff": 16},
        "train": {"steps": 20, "batch_tokens": 256},
        "evaluate": {"check_sets": False},
    }
    memory = {"model.attention.formula": "deltanet"}
    systems = {SCRIPT: {}, "memory": {"set": memory}}
    out = run_study(tmp_path, [1, 2], systems, base=base, tune=False)
    page.goto((out / "report.html").as_uri())
    assert "training context: 32 tokens" in page.locator("#positions svg").text_content()
    result = json.loads((out / "results.json").read_text())["systems"][0]["runs"][0]
    shown = page.locator(".continuations > :first-child p").all_text_contents()
    assert shown == ["".join(parts) for parts in result["scores"]["dev"]["continuations"]] != []
    assert page.locator("#maps .map").count() == 2
    assert page.locator("img, .continuations b").count() == 0
    assert not re.search(r"(?i)sentence|\bpairs?\b|BLEU|encoder", page.inner_text("body"))
    compile_paper(tmp_path, "".join(path.read_text() for path in sorted(out.glob("paper/*.tex"))))


def test_tensorboard_reads_each_row_once_after_a_resume(tmp_path):
    config, run = write_config(tmp_path), tmp_path / "run"
    for steps in (25, 150):
        attnlab("train", config, "--out", run, "--set", f"train.steps={steps}")
    rows = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
    events = EventAccumulator(str(run)).Reload()
    for tag, key in {"train/loss": "loss", "train/lr": "lr", "dev/loss": "dev_loss"}.items():
        expected = [(row["update"], pytest.approx(row[key])) for row in rows if key in row]
        assert [(event.step, event.value) for event in events.Scalars(tag)] == expected
        assert expected[-1][0] == 150
