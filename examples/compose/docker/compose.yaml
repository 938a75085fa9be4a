# Everything here would collide between two checkouts: the name, the port, the container and the volume.
name: shop

services:
  web:
    image: busybox
    container_name: shop-web
    init: true
    command: sh -c 'hostname >> /starts/log && exec httpd -f -p 80 -h /site'
    ports: ["127.0.0.1:8080:80"]
    volumes:
      - ../site:/site:ro
      - starts:/starts

volumes:
  starts:
    name: shop-starts
