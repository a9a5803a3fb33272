"""All that release 1's programs, configs, results and models need in order to keep working."""
