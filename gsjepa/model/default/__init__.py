"""The default architecture: any number of Gaussians and groups, in any units, axes and origin."""
