"""Uploads files as the console does."""

from tests.support.server import eventually, ok

UPLOADED = "/api/boards/1000/games"


def announce(client, files, **details):
    """`files` has each file's content by its name."""
    announced = [{"name": name, "size": len(content)} for name, content in files.items()]
    return client.post("/api/uploads", json={"files": announced, **details})


def send(client, files, part=100_000, **details):
    """Send what the server lacks of the files, and return the upload's id."""
    upload = ok(announce(client, files, **details))
    for index, (content, received) in enumerate(zip(files.values(), upload["received"], strict=True)):
        for offset in range(received, len(content), part):
            path = f"/api/uploads/{upload['id']}/files/{index}?offset={offset}"
            ok(client.put(path, content=content[offset : offset + part]))
    return upload["id"]


def report(client, upload_id):
    return next(upload for upload in ok(client.get("/api/uploads")) if upload["id"] == upload_id)


def ended(client, upload_id):
    """Wait until an upload has ended, and return its report."""
    eventually(lambda: report(client, upload_id)["state"] in ("done", "failed"))
    return report(client, upload_id)
