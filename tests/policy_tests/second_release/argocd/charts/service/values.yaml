image: images.example.com/tickets/service:2.3.0
pods: 1
connections: 4
hostNetwork: false
