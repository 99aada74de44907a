groups:
  - name: data_platform
    owner: {name: Dana Okafor, email: dana@shop.example}
  - name: finance
    owner: {name: Felix Brandt, email: felix@shop.example}
  - name: growth
    owner: {name: Grace Lin, email: grace@shop.example}
  - name: supply
    owner: {name: Sam Reyes, email: sam@shop.example}
