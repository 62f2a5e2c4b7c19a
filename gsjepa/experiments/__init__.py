"""The paper's tables, run again."""
