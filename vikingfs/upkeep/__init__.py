"""Jobs that span files, history and index: mending links, erasing for good, and checking it all."""
