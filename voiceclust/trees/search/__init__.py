"""Finding each node's best question.

rule.py says what a `Search` must do, and best_question.py is the usual one. It tallies a column in one of three
ways: listed.py, stepped.py or by_sorting.py. best_splits.py scores what they find.
"""
