"""What a user would run instead. `python -m benchmarks.speed.baselines NAME PORT FOLDER` serves one on loopback."""

import io
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import matthews_corrcoef, r2_score


def fastapi(port, folder):
    """The key is cached, the metric is plain numpy, and there is no token and no log."""
    import uvicorn
    from fastapi import FastAPI, HTTPException, Request

    app = FastAPI()
    key = pd.read_csv(folder / "key.csv", index_col="id")["label"] if (folder / "key.csv").exists() else None

    @app.post("/empty")
    async def empty():
        return {}

    @app.post("/check")
    async def check(request: Request):
        answer = pd.read_csv(io.BytesIO(await request.body()), index_col="id")["label"]
        if len(answer) != len(key) or (aligned := answer.reindex(key.index)).isna().any():
            raise HTTPException(422, "The ids don't match.")
        return {"score": float(np.corrcoef(key.to_numpy(), aligned.to_numpy())[0, 1])}  # MCC, for two classes.

    uvicorn.run(app, host="127.0.0.1", port=port, access_log=False, log_level="error")


def paper(port, folder):
    """The design of arXiv 2610.01618: http.server, and pandas reading both files on each call."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            answer = pd.read_csv(io.BytesIO(self.rfile.read(int(self.headers["Content-Length"]))))
            both = pd.read_csv(folder / "key.csv").merge(answer, on="id", validate="one_to_one")
            body = json.dumps({"score": matthews_corrcoef(both["label_x"], both["label_y"])}).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    HTTPServer(("127.0.0.1", port), Handler).serve_forever()


def empty_grpc(port, _folder):
    """grpcio's fastest server, the threaded one, doing nothing."""
    import grpc

    server = grpc.server(ThreadPoolExecutor(1))
    handlers = {"Call": grpc.unary_unary_rpc_method_handler(lambda request, context: b"")}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("Empty", handlers)])
    server.add_insecure_port(f"127.0.0.1:{port}")
    server.start()
    server.wait_for_termination()


def pandas_r2(key, answer):
    both = pd.read_csv(key).merge(pd.read_csv(answer), on="id", validate="one_to_one")
    return r2_score(both["label_x"], both["label_y"])


if __name__ == "__main__":
    {"fastapi": fastapi, "paper": paper, "grpc": empty_grpc}[sys.argv[1]](int(sys.argv[2]), Path(sys.argv[3]))
