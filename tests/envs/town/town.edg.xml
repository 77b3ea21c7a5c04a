<edges>
    <edge id="west-signal" from="west" to="signal" numLanes="2" priority="3"/>
    <edge id="signal-west" from="signal" to="west" numLanes="2" priority="3"/>
    <edge id="signal-fork" from="signal" to="fork" numLanes="2" priority="3"/>
    <edge id="fork-signal" from="fork" to="signal" numLanes="2" priority="3"/>
    <edge id="fork-east" from="fork" to="east" numLanes="2" priority="3"/>
    <edge id="east-fork" from="east" to="fork" numLanes="2" priority="3"/>
    <edge id="north-signal" from="north" to="signal" numLanes="1" priority="1"/>
    <edge id="signal-north" from="signal" to="north" numLanes="1" priority="1"/>
    <edge id="signal-square" from="signal" to="square" numLanes="1" priority="1"/>
    <edge id="square-signal" from="square" to="signal" numLanes="1" priority="1"/>
    <edge id="square-south" from="square" to="south" numLanes="1" priority="1"/>
    <edge id="south-square" from="south" to="square" numLanes="1" priority="1"/>
    <edge id="square-corner" from="square" to="corner" numLanes="1" priority="1"/>
    <edge id="corner-square" from="corner" to="square" numLanes="1" priority="1"/>
    <edge id="corner-fork" from="corner" to="fork" numLanes="1" priority="1"/>
    <edge id="fork-corner" from="fork" to="corner" numLanes="1" priority="1"/>
    <edge id="corner-farm" from="corner" to="farm" numLanes="1" priority="1"/>
    <edge id="farm-corner" from="farm" to="corner" numLanes="1" priority="1"/>
</edges>
