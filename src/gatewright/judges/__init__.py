"""Where only judgement will do: rubrics, the models that apply them, and how far to trust those."""
