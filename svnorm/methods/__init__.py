"""The named methods: what each is made of, and how it is run on scores."""
