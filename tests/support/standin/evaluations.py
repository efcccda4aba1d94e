"""Foundry's cloud evaluations and its datasets."""

from aiohttp import web

from standin.access import project_route
from standin.server import Refusal

VERSIONS = {"builtin.coherence": "11", "builtin.violence": "3", "builtin.tool_call_accuracy": "7"}
KINDS = {"string": str, "array": list}


class Evaluations:
    """The script is given a row. It returns the fields of its result, or None to leave the row out."""

    def __init__(self, script=None, polls=1):
        self.script, self.polls = script, polls
        self.evals, self.runs, self.datasets, self.blobs = [], [], {}, {}
        runs, dataset = "/openai/v1/evals/{eval}/runs", "/datasets/{name}/versions/{version}"
        self.routes = [
            project_route("POST", "/openai/v1/evals", self._create),
            project_route("POST", runs, self._start),
            project_route("GET", runs + "/{run}", self._poll),
            project_route("POST", runs + "/{run}/cancel", self._cancel),
            project_route("GET", runs + "/{run}/output_items", self._items),
            project_route("GET", dataset, self._dataset),
            project_route("POST", dataset + "/startPendingUpload", self._pending),
            project_route("PATCH", dataset, self._register),
            web.put("/account/container/{name}", self._blob),
        ]

    async def _create(self, request):
        body = await request.json()
        (criterion,) = body["testing_criteria"]
        name = criterion["evaluator_name"]
        if VERSIONS.get(name) != criterion["evaluator_version"]:
            raise Refusal(400, "UserError", f"Evaluator {name} has no such version.")
        if name != "builtin.violence" and "deployment_name" not in criterion["initialization_parameters"]:
            raise Refusal(400, "UserError", "deployment_name is required.")
        self.evals.append(body)
        return web.json_response({"id": str(len(self.evals) - 1)}, status=201)

    async def _start(self, request):
        columns = self.evals[int(request.match_info["eval"])]["data_source_config"]["item_schema"]["properties"]
        rows = [row["item"] for row in (await request.json())["data_source"]["source"]["content"]]
        if not all(isinstance(value, KINDS[columns[name]["type"]]) for row in rows for name, value in row.items()):
            raise Refusal(400, "UserError", "A row does not fit the schema.")
        self.runs.append({"rows": rows, "polls": 0, "status": "queued"})
        return web.json_response({"id": str(len(self.runs) - 1), "status": "queued"}, status=201)

    async def _poll(self, request):
        run = self.runs[int(request.match_info["run"])]
        run["polls"] += 1
        run["status"] = "completed" if run["polls"] >= self.polls else "in_progress"
        healthy = {"code": None, "message": None}
        return web.json_response(
            {"status": run["status"], "error": healthy, "report_url": "https://portal.invalid/report"}
        )

    async def _cancel(self, request):
        self.runs[int(request.match_info["run"])]["status"] = "canceled"
        return web.json_response({"status": "canceled"})

    async def _items(self, request):
        run = self.runs[int(request.match_info["run"])]
        if "items" not in run:  # In another order than they were sent.
            results = [(row, self.script(row)) for row in reversed(run["rows"])]
            run["items"] = [
                {
                    "id": str(n),
                    "status": "completed",
                    "datasource_item": row,
                    "sample": {},
                    "results": [{"name": "clause", **result}],
                }
                for n, (row, result) in enumerate(pair for pair in results if pair[1] is not None)
            ]
        start = int(request.query.get("after", -1)) + 1
        end = start + min(int(request.query["limit"]), 100)
        return web.json_response({"data": run["items"][start:end], "has_more": end < len(run["items"])})

    async def _dataset(self, request):
        if (dataset := self.datasets.get(tuple(request.match_info.values()))) is None:
            raise Refusal(404, "NotFound", "No such dataset.")
        return web.json_response(dataset)

    async def _pending(self, request):
        container = f"http://{request.host}/account/container"
        blob = {
            "blobUri": container,
            "storageAccountArmId": "s",
            "credential": {"type": "SAS", "sasUri": f"{container}?sig=x"},
        }
        return web.json_response({"pendingUploadId": "p", "pendingUploadType": "BlobReference", "blobReference": blob})

    async def _blob(self, request):
        self.blobs[request.match_info["name"]] = await request.read()
        return web.Response(status=201)

    async def _register(self, request):
        key = tuple(request.match_info.values())
        self.datasets[key] = await request.json() | {
            "id": "azureai://{}/{}".format(*key),
            "name": key[0],
            "version": key[1],
        }
        return web.json_response(self.datasets[key], status=201)
