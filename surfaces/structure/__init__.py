"""The operations behind `wakeline graph` and `wakeline query`."""
