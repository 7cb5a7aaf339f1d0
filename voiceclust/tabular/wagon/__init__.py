"""wagon, wagon_test and make_wagon_desc, and a folder that offers them to Festvox's scripts."""
