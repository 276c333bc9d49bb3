"""Speed measurements. From the project's folder: python -m benchmarks"""
