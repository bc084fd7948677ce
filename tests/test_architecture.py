import graphlib

import grimp


def test_no_files_import_each_other_in_a_circle():
    """Imports inside functions count too."""
    graph = grimp.build_graph("sameas", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports) > 100
