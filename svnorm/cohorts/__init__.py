"""Speaker model clusters, and a module per way of choosing a cohort."""
