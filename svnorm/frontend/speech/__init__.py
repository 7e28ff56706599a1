"""Speech detection, which every extractor runs first."""
