"""Plot the results that speed.py saved with --json. Each file's name is its label.

python benchmarks/chart.py OUT.png RESULTS.json...
"""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

LAYOUT_COLORS = {"pair": "#b4bcc8", "joint": "#1f62c4", "shared": "#e08a1e"}
# By the title of a table in the results: the panel's title, and the template of its row names.
PANELS = {
    "Training": ("Training, against tuned Transformers", "sensegraft {}"),
    "Answering a file": ("Answering a file in int8, against the fastest baseline", "sensegraft {}, int8"),
}


def draw_panel(axes, tables, title, row_name_template):
    for layout_index, (layout, color) in enumerate(LAYOUT_COLORS.items()):
        row_name, offset = row_name_template.format(layout), (layout_index - 1) * 0.27
        speeds = {index + offset: table[row_name]["speed"] for index, table in enumerate(tables) if row_name in table}
        bars = axes.barh(list(speeds), list(speeds.values()), height=0.25, color=color, label=layout)
        axes.bar_label(bars, fmt="%.1fx", padding=3, fontsize="small")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_title(title, fontsize="medium")
    axes.set_xlabel("Times as fast")
    axes.margins(x=0.12)
    axes.spines[["top", "right"]].set_visible(False)


def main(output_path, result_paths):
    results = [json.loads(path.read_bytes()) for path in result_paths]
    figure = Figure(figsize=(10, 1.4 + 0.75 * len(results)), layout="constrained")
    panels = figure.subplots(ncols=len(PANELS), sharey=True)
    for axes, (table_title, description) in zip(panels, PANELS.items(), strict=True):
        draw_panel(axes, [result[table_title] for result in results], *description)
    panels[0].set_yticks(range(len(results)), [path.stem for path in result_paths])
    panels[0].invert_yaxis()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(output_path, dpi=110)


if __name__ == "__main__":
    main(sys.argv[1], list(map(Path, sys.argv[2:]))) if len(sys.argv) > 2 else sys.exit(__doc__)
