"""Which commands a recipe must run for a list of methods. Recipes only launch them."""
