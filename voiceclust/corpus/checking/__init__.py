"""Finding what would ruin a voice.

`check` gathers the findings and `check_report` words them. `corpus_fit` judges the labels as a whole,
`utterance_fit` each utterance's, and `suspects` ranks the worst.
"""
