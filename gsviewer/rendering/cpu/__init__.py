"""Drawing on the CPU: project into records, bin them into tiles, then sort and draw each tile."""
