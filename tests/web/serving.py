"""Running an application on a real port, in a thread."""

import threading
from contextlib import contextmanager

from voiceclust.web.listening import address_of, listen, server_for


@contextmanager
def serving(app):
    """Gives the address, which is a free port of the loopback interface."""
    server = server_for(app)
    with listen(0) as listener:
        address = address_of(listener)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()
