blueprint:
  name: mien alerts
  description: >-
    Tells you when mien sees signs of anxiety, and why. On a phone, the notification has the buttons
    "That was wrong" and "That was right", from which mien learns at once.
  domain: automation
  homeassistant:
    min_version: 2024.12.0
  input:
    phones:
      name: Phones
      description: With none, the notice appears in Home Assistant itself, and has no buttons.
      default: []
      selector:
        device:
          multiple: true
          filter:
            integration: mobile_app
    cameras:
      name: Cameras
      description: With none, every camera counts.
      default: []
      selector:
        device:
          multiple: true
          filter:
            integration: mqtt
            manufacturer: mien
    link:
      name: Where a tap leads
      description: A dashboard's path, or the address of mien's page.
      default: /lovelace
      selector:
        text:
    also:
      name: Also do this
      description: At each alert, such as turning on a light. The variables are camera and message.
      default: []
      selector:
        action:

# It listens to the topics themselves, so no restart can fire it again. Nothing waits for an answer,
# so a button still works hours later.
triggers:
  - id: alert
    trigger: mqtt
    topic: mien/+/alerts
    qos: 1
    # After an outage, old alerts arrive late. They are history, and no reason to wake anybody.
    value_template: "{{ value_json.event == 'start' and value_json.delay_s < 30 }}"
    payload: "True"
  - id: button
    trigger: event
    event_type: mobile_app_notification_action
  - id: refusal
    trigger: mqtt
    topic: mien/+/reply
    value_template: "{{ not value_json.ok and value_json.command is match('wrong|right') }}"
    payload: "True"

variables:
  phones: !input phones
  cameras: !input cameras
  # A button's action is "mien/CAMERA/COMMAND", which begins like the topics.
  path: >-
    {% set is_button = trigger.get('id') == 'button' %}
    {% set text = trigger.event.data.get('action') if is_button else trigger.get('topic') %}
    {{ (text | string).split('/') }}

conditions:
  - alias: It is about one of the chosen cameras
    condition: template
    value_template: >-
      {% set chosen = cameras | map('device_attr', 'identifiers') | select | map('first') | map('last') %}
      {{ path | length == 3 and path[0] == 'mien' and (not cameras or 'mien-' ~ path[1] in chosen) }}
  - alias: It is no video file that runs under a name of its own
    condition: template
    value_template: "{{ path[1] is not search('-file-[0-9a-f]{4}$') }}"

actions:
  - if:
      - condition: trigger
        id: button
    then:
      - condition: template
        value_template: "{{ path[2] is match('(wrong|right) ') }}"
      - action: mqtt.publish
        data:
          topic: "mien/{{ path[1] }}/cmd"
          payload: "{{ path[2] }}"
          qos: 1

  - condition: trigger
    id: [alert, refusal]
  - variables:
      camera: "{{ path[1] }}"
      is_alert: "{{ trigger.id == 'alert' }}"
      news: "{{ trigger.payload_json }}"
      sight: "{{ 'Signs of anxiety' if news.get('live', true) else 'Signs of anxiety in a video file' }}"
      title: "{{ sight if is_alert else 'The correction failed' }}: {{ camera }}"
      message: "{{ news.reason if is_alert else news.message }}"
      # A repeat of the same alert replaces its notification.
      tag: "mien-{{ news.id if is_alert else 'refusal' }}"
      buttons:
        - title: That was wrong
          action: "mien/{{ camera }}/wrong {{ news.get('id') }}"
        - title: That was right
          action: "mien/{{ camera }}/right {{ news.get('id') }}"

  - if: "{{ not phones }}"
    then:
      - action: persistent_notification.create
        data:
          notification_id: "{{ tag }}"
          title: "{{ title }}"
          message: "{{ message }}"

  - repeat:
      for_each: "{{ phones | map('device_attr', 'name') | select | list }}"
      sequence:
        - action: "notify.mobile_app_{{ repeat.item | slugify }}"
          # One phone that cannot be reached must not keep the alert from the others.
          continue_on_error: true
          data:
            title: "{{ title }}"
            message: "{{ message }}"
            data:
              tag: "{{ tag }}"
              actions: "{{ buttons if is_alert else [] }}"
              url: !input link
              clickAction: !input link
              # Android otherwise holds it back while the phone lies still.
              priority: high

  - if: "{{ is_alert }}"
    then: !input also

mode: parallel
max: 50
