"""Times tomotopy's sweeps, on one thread, over the posts that the job's file holds."""

import json
import sys
import time
from pathlib import Path

import tomotopy

job = json.loads(Path(sys.argv[1]).read_text())
model = getattr(tomotopy, f"{job['kind']}Model")(seed=1, **job["settings"])
model.optim_interval = 0
for post in job["posts"]:
    model.add_doc(post)
model.train(job["warm_up"], workers=1)
began = time.perf_counter()
model.train(job["sweeps"], workers=1)
found = {
    "seconds": time.perf_counter() - began,
    "tokens": model.num_words,
    "topics": getattr(model, "live_k", model.k),
    "build": f"{tomotopy.__version__}, {tomotopy.isa}",
}
print(json.dumps(found))
