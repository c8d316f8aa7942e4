image: images.example.com/tickets:2.3.0
