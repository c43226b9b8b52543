"""From centroids to what users read: assignment, memberships, labels and edits."""
