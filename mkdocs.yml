site_name: Ecoleeway
hooks: [docs/tools/hooks.py]
exclude_docs: /tools/
use_directory_urls: false  # So that the pages also open from a folder.

theme:
  name: material
  font: false  # Its fonts would come from another host.
  palette: { primary: teal, accent: teal }
  logo: logo.svg
  favicon: logo.svg
  features: [content.code.copy, navigation.footer, navigation.sections]
extra_css: [manual.css]

markdown_extensions:
  - attr_list
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Tutorials:
      - tutorials/fishery.md
      - tutorials/road.md
  - How to:
      - how-to/workshop.md
      - how-to/fishery.md
      - how-to/own-model.md
      - how-to/own-stock.md
      - how-to/stock-page.md
      - how-to/road-page.md
      - how-to/roads.md
      - how-to/own-landscape.md
      - how-to/hand-on-a-road.md
      - how-to/sweeps.md
      - how-to/cluster.md
      - how-to/upgrade.md
  - Methods:
      - methods/fishery.md
      - methods/viability.md
      - methods/viability-accuracy.md
      - methods/stocks.md
      - methods/roads.md
      - methods/road-accuracy.md
      - Performance: performance.md
  - Reference:
      - reference/commands.md
      - reference/api.md
      - reference/model-format.md
      - reference/viability-settings.md
      - reference/road-format.md
      - reference/road-settings.md
      - reference/road-results.md
      - reference/files.md
      - reference/limits.md
  - Develop:
      - code.md
      - extending.md
