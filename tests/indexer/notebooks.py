"""Notebooks as Jupyter saves them."""

import json


def markdown(text):
    return {"cell_type": "markdown", "metadata": {}, "source": text.splitlines(keepends=True)}


def code(text, output=""):
    printed = {"name": "stdout", "output_type": "stream", "text": output.splitlines(keepends=True)}
    run = {"execution_count": len(output) or None, "outputs": [printed] if output else []}
    return markdown(text) | {"cell_type": "code"} | run


def notebook(*cells, **layout):
    whole = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(whole, **{"indent": 1, "sort_keys": True, "ensure_ascii": False} | layout)
