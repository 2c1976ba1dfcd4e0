from concurrent.futures import ThreadPoolExecutor

from ripplerank.events.batch import Batch
from ripplerank.events.decode import decode_objects
from ripplerank_workers.inbox import Inbox
from ripplerank_workers.kafka.parcels import Parcel
from tests.events.samples import RECORDS


def test_hundreds_of_small_parcels_fit_and_come_out_in_order():
    inbox, parcels = Inbox(), [Parcel(0, n, n + 1, Batch()) for n in range(500)]
    assert all(inbox.put(parcel, 0) for parcel in parcels)
    assert inbox.take(0) == parcels
    assert inbox.take(0) == []


def test_a_large_parcel_fills_it_until_it_is_taken():
    large = Parcel(0, 0, 5000, decode_objects(RECORDS[:1] * 5000, 0, 2**60))
    inbox, following = Inbox(room=100_000), Parcel(0, 5000, 5001, Batch())
    assert inbox.put(large, 0)
    assert not inbox.put(following, 0)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(inbox.put, following, 60)
        assert inbox.take(0) == [large]
        assert waiting.result()
    assert inbox.take(0) == [following]
