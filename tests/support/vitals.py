from prometheus_client.parser import text_string_to_metric_families


def samples(response):
    """An answer of /metrics, by name without the prefix, or by that and the label's value."""
    assert response.status_code == 200, response.text
    found = {}
    for family in text_string_to_metric_families(response.text):
        for sample in family.samples:
            name = sample.name.removeprefix("boardcast_")
            found[(name, *sample.labels.values()) if sample.labels else name] = sample.value
    return found
