"""Networks as people keep them: edge lists, matrices, GraphML, result folders and objects."""
