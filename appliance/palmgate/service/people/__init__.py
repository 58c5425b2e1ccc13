"""People, their groups and member lists, and the staff who look after them."""
