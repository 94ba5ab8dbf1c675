"""The same benchmark on other documents. This file stays in the pack, out of the workspace."""

import json
import os

from bench import measure

print(json.dumps(measure(os.environ["CRUCIBLE_WORKSPACE"], seed=90210)))
