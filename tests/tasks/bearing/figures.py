from stacklab.report.panels import Panels, square_panel

HEADING = "Where the arrows point"


def sections(result, pooled):
    _, predictions, _ = pooled[result.manifest.headline]
    figure, axes = square_panel(result.manifest.headline, "east", "north", predictions)
    axes.plot(predictions[:, 1], predictions[:, 0], "o")
    yield HEADING, Panels([figure], "Each dot is a test row.")
