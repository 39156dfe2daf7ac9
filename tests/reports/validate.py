"""Validates a report against the schema, and refuses any key that the schema does not describe."""
import json
import sys

import jsonschema


def closed(node):
    if "properties" in node:
        node["additionalProperties"] = False
    return node


with open(sys.argv[1]) as schema, open(sys.argv[2]) as report:
    jsonschema.validate(json.load(report), json.load(schema, object_hook=closed))
