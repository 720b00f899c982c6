UPDATE items SET done = 1 WHERE id = 1;
