# Removes one image from every node, unless something holds it. "*" would remove all that nothing holds.
apiVersion: eraser.sh/v1
kind: ImageList
metadata:
  name: imagelist
spec:
  images:
  - docker.io/library/alpine:3.7.3
