"""What a bundle, a wheel, a kit or an installation holds, and under what terms."""
